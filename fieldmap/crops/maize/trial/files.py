"""A trial's plot and tables."""

import itertools
import math
from pathlib import Path

import matplotlib
from matplotlib import dates, font_manager
from matplotlib.figure import Figure
from noto_cjk_sans_otc import FONT_PATH

from fieldmap.core import palettes
from fieldmap.core.files import replacing, write_csv
from fieldmap.core.language import Language, translate
from fieldmap.crops.maize.trial.growth import Growth

COLOURS = (palettes.VERMILION, palettes.ORANGE, palettes.PURPLE, palettes.GREEN, palettes.SKY, palettes.GREY)
FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP")
"""Before version 3.11, Matplotlib sees only the first font of a collection, which is the Japanese."""


def write_growth(growth: Growth, folder: Path, language: Language = "en") -> list[Path]:
    """Write leaf-growth.png, leaf-growth.csv and leaf-rates.csv."""
    paths = [folder / name for name in ("leaf-growth.png", "leaf-growth.csv", "leaf-rates.csv")]
    font_manager.fontManager.addfont(FONT_PATH)
    # Group names are the user's text, so dollar signs in them are not mathematics.
    style = {"font.family": [font for font in FONTS if font in font_manager.get_font_names()], "text.parse_math": False}
    with matplotlib.rc_context(style), replacing(paths[0]) as partial:  # type: ignore[arg-type]
        _plot(growth, language).savefig(partial, dpi=150)
    for path, table in zip(paths[1:], (growth.dates.assign(date=growth.dates.date.dt.date), growth.rates), strict=True):
        write_csv(path, list(table.columns), table.round(3).itertuples(index=False))
    return paths


def _plot(growth: Growth, language: Language) -> Figure:
    figure = Figure((8, 7), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    styles = itertools.cycle(itertools.product(("-", "--", ":", "-."), COLOURS))
    handles, labels = [], []
    for (name, rows), rate in zip(growth.dates.groupby("group", sort=False), growth.rates.leaf_rate, strict=True):
        dash, colour = ("-", palettes.BLUE) if name == growth.control else next(styles)
        handles += above.plot(rows.date, rows["mean"], "o", color=colour, markersize=4)
        speed = "" if math.isnan(rate) else translate(": {rate} leaves/day", language, rate=f"{rate:.2f}")
        labels.append(name[:40] + speed)
        for axes, column in ((above, "leaves"), (below, "leaf_lag")):
            low, high = rows[f"{column}_low"], rows[f"{column}_high"]
            axes.plot(rows.date, rows[column], dash, color=colour)
            axes.fill_between(rows.date, low, high, color=colour, alpha=0.2, linewidth=0)
            axes.vlines(rows.date, low, high, color=colour, linewidth=0.7)
    above.legend(handles, labels, frameon=False, ncols=1 + len(labels) // 12, fontsize="small")
    above.set_title(translate("Growth lines with 95% intervals; dots are each day's mean", language), loc="left")
    above.set_ylabel(translate("Leaves per plant", language))
    below.set_ylabel(translate("Leaves behind {control}", language, control=growth.control[:20]))
    below.axhline(0, color=palettes.BLUE, linewidth=1)
    below.xaxis.set_major_formatter(dates.DateFormatter("%m-%d"))
    for axes in (above, below):
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
