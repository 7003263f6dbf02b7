"""Exports in the naming styles of several plants: each one's columns, and what must be found."""

from tests.exports import furnace

T, about = furnace()
V, P, TOP, DROP = (
    T[n] for n in ("blast_volume", "blast_pressure", "top_pressure", "pressure_drop")
)
HOT, COAL, O2 = T["blast_temperature"], T["coal_rate"], T["oxygen_enrichment"]
IRON, RISE = T["hot_metal_temperature"], T["cooling_water_rise"]
PRESSURES = "blast_pressure top_pressure pressure_drop"
BLAST = f"{PRESSURES} blast_volume permeability blast_temperature"
GAS = "co co2 eta_co"


def fahrenheit(celsius):
    return celsius * 1.8 + 32


def uptakes(name, marks="1234", convert=lambda t: t):
    return {name.format(mark): convert(T[f"t{n}"]) for n, mark in enumerate(marks, 1)}


STYLES = {
    "pi": (
        {
            "BF1.HOT_BLAST_P.SP": about(380, 0.001),
            "BF1.HOT_BLAST_P.PV": P,
            "BF1.TOP_P.PV": TOP,
            "BF1.TOP_P.OP": about(45),
            "BF1.TOP_P.HH": about(260, 0),
            "BF1.CB_FLOW.PV": V * 60,
            "BF1.CB_T.PV": about(190),
            "BF1.HB_T.PV": HOT,
            "BF1.STOVE2_DOME_T.PV": about(1320),
            "BF1.PCI_RATE.PV": COAL,
            **uptakes("BF1.UPTAKE_T_{}.PV", "ABCD"),
        },
        f"{BLAST} coal_rate top_temperature",
    ),
    "fused": (
        {
            "HOTBLASTVOLUMENM3/HR": V * 60,
            "HOTBLASTPRESSUREBAR": P / 100,
            "TOPPRESSUREBAR": TOP / 100,
            "HOTBLASTTEMP.OC": HOT,
            "OXYGENFLOWNM3/HR": about(11_000),
            "O2ENRICHMENT%": O2,
            "PCIKG/THM": about(120),
            "TOPGASCO2%": T["co2"],
            "TOPGASCO%": T["co"],
            "COKEASH%": about(12),
            "HMSI": T["si"],
            "SLAGS": about(0.9),
        },
        f"{BLAST} {GAS} oxygen_enrichment si",
    ),
    "us": (
        {
            "Wind Rate (SCFM)": V * 35.3147,
            "Hot Blast Press": P / 6.89476,
            "Top Press": TOP / 6.89476,
            "Hot Blast Temp": fahrenheit(HOT),
            **uptakes("Uptake {} Temp", ["NE", "NW", "SE", "SW"], fahrenheit),
            "Stockline (ft)": T["stock_line"] / 0.3048,
            "HM Temp": fahrenheit(IRON),
            "HM Silicon": T["si"],
            "Aim Silicon": about(0.5, 0),
        },
        f"{BLAST} top_temperature stock_line hot_metal_temperature si",
    ),
    "german": (
        {
            "Kaltwindmenge [Nm³/h]": V * 60,
            "Heißwinddruck [bar abs]": (P + 101.325) / 100,
            "Gichtgasdruck [mbar]": TOP * 10,
            "Heißwindtemperatur": HOT,
            "Heißwindtemperatur Sollwert": about(1180, 0),
            "Kuppeltemperatur": about(1300),
            **uptakes("Gichtgastemperatur {}"),
            "Roheisentemperatur": IRON,
            "RE Si": T["si"],
        },
        f"{BLAST} top_temperature hot_metal_temperature si",
    ),
    "chinese": (
        {
            "送风风量": V,
            "风压": P / 1000,
            "炉顶压力": TOP,
            "上部压差": DROP * 0.3,
            "下部压差": DROP * 0.7,
            "风温": HOT,
            "炉喉温度": about(210),
            "炉顶温度极差": about(70),
            "1#探尺": T["rod1"] * 1000,
            "2#探尺": T["rod2"] * 1000,
            "煤比": about(128),
            "煤气利用率": T["eta_co"] / 100,
            "冷却壁进水温度": T["water_in"],
            "冷却壁出水温度": T["water_in"] + RISE,
            "[Si]": T["si"],
            "铁水S": T["s"],
        },
        f"{BLAST} stock_line eta_co cooling_water_rise si s",
    ),
    "two furnaces": (
        {
            "BF2_BlastFlow": about(3000),
            "BF2_TopPress": about(190),
            "BF2_HotBlastTemp": about(1100),
            "BF1_BlastFlow": V,
            "BF1_TopPress": TOP,
        },
        "blast_volume top_pressure",
    ),
    "numbered furnaces": (
        {"1_BlastTemp": HOT, "2_BlastTemp": about(1170), **uptakes("{}_TopTemp", "12")},
        "",
    ),
    "codes": (
        {"10LBA10CP001": P, "10LBA20CP002": TOP, "10LBA30CP003": DROP, "10LBA10CT001": HOT},
        "",
    ),
    "a code that physics explains": (
        {"Blast pressure": P, "PT-4402": TOP / 100, "Total DP": DROP, "PT-4407": about(2.1)},
        PRESSURES,
    ),
    "own names in other units": (
        {
            "top_pressure": TOP / 100,
            "blast_volume": V * 60,
            "blast_pressure": P,
            "grade": 0 * P + 40,
        }
        | {"permeability": about(55), "Si": T["si"], "O2 in blast %": O2 + 21},
        f"{PRESSURES} blast_volume permeability si oxygen_enrichment",
    ),
    "only look-alikes": (
        {
            "Top pressure setpoint": about(215, 0.001),
            "Top pressure valve position": about(55),
            "Hot blast pressure alarm limit": about(420, 0),
            "Stove 1 hot blast temperature": about(1250),
            "Cold blast temperature": about(200),
            "Tuyere 12 blast flow": about(8000),
            "Predicted Si": about(0.45),
            "Coke S": about(0.15),
            "PCI": about(110),
            "Flue gas CO2": about(24),
            "DP lower": about(110),
            "Top temp max": about(220),
        },
        "",
    ),
}
