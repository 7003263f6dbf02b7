"""The nine grades of Yu et al., Table 3. They are no scale: 5 does not lie between 4 and 6."""

LABELS = {
    1: "fault",
    2: "severe upset",
    3: "moderate upset",
    4: "mild upset",
    5: "off blast",
    6: "poor",
    7: "fair",
    8: "good",
    9: "excellent",
}
UNKNOWN = 0
FAULT, SEVERE, MODERATE, MILD, OFF_BLAST, POOR, FAIR, GOOD, EXCELLENT = LABELS
