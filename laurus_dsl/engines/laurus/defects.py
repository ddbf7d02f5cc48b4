"""The names of the engine's defects that we work round.

docs/workarounds.md gives each one's cure, cost and home, and tests/engine/test_canaries.py shows
that the engine still has it. When a canary fails, that workaround can go.
"""

from enum import StrEnum


class Defect(StrEnum):
    EARLY_STOP = "early-stop"
    UNSTABLE_TIES = "unstable-ties"
    SHUFFLED_PAGES = "shuffled-pages"
    GHOSTS = "ghosts"
    EXPANSION_CAP = "expansion-cap"
    IGNORED_EXCLUSION = "ignored-exclusion"
    LOOSE_PHRASE = "loose-phrase"
    NO_ESCAPES = "no-escapes"
    ROUNDED_VALUES = "rounded-values"
    CLIPPED_CIRCLE = "clipped-circle"
    EMPTY_SHAPE = "empty-shape"
    SCORED_NEGATION = "scored-negation"
    NEAREST_PER_SEGMENT = "nearest-per-segment"
    UNFILTERED_VECTORS = "unfiltered-vectors"
    CLAMPED_SIMILARITY = "clamped-similarity"
    SKEWED_QUANTIZER = "skewed-quantizer"
    SHIFTING_FUSION = "shifting-fusion"
