"""Colours that stay apart under the common kinds of colour blindness."""

VIRIDIS = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
"""Eight steps from little to much."""

WORSE = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026")
"""Five steps from good to bad (ColorBrewer YlOrRd)."""

# Okabe and Ito's set, for categories.
ORANGE, SKY, GREEN, YELLOW = "#e69f00", "#56b4e9", "#009e73", "#f0e442"
BLUE, VERMILION, PURPLE, GREY = "#0072b2", "#d55e00", "#cc79a7", "#999999"
