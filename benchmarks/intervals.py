"""How often 95% intervals hold the truth, on simulated surveys.

python benchmarks/intervals.py [CROP ...] [--surveys N]
"""

import argparse
import itertools

from fieldmap.crops import NAMES
from fieldmap.simulate.surveys import coverage

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", nargs="*", default=list(NAMES))
    parser.add_argument("--surveys", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for crop, reviewed, sparse in itertools.product(options.crops, (False, True), (False, True)):
        held = coverage(crop, options.surveys, sparse=sparse, reviewed=reviewed, seed=options.seed)
        figures = ", ".join(f"{figure} {share:.1%}" for figure, share in held.items())
        print(f"{crop}, {'sparse' if sparse else 'full'}{', reviewed' if reviewed else ''}: {figures}", flush=True)
