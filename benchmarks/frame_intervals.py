"""How often the 95% interval of a field sampled with frames holds the truth, on simulated surveys.

python benchmarks/frame_intervals.py [SURVEYS]
"""

import itertools
import sys

from fieldmap.simulate.wheat.frame_surveys import coverage

if __name__ == "__main__":
    surveys = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    for clustered, shared in itertools.product((False, True), (True, False)):
        held = {
            frames: coverage(surveys, frames, clustered=clustered, shared_errors=shared) for frames in (1, 3, 6, 20)
        }
        figures = ", ".join(f"{frames} frames {share:.0%}" for frames, share in held.items())
        print(f"{'clustered' if clustered else 'spread'}, {'all errors' if shared else 'sampling alone'}: {figures}")
