import ast
import re
import string
from pathlib import Path

import numpy as np
import pytest
from babel.messages.extract import extract_from_file

from tests.bundles import deploy, reference
from tests.plants import PLANT_FOR_REFERENCE
from tuyere.api.routes.reports import SECTIONS
from tuyere.core.language import catalogue, in_chinese
from tuyere.reports.sheet import HEADINGS
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import read_history
from tuyere_models.plant.chute import DEFAULT_BOUNDS, Matrix, violations
from tuyere_models.plant.chute_limits import StepLimits
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.charging.expectation import described
from tuyere_models.tasks.charging.placement import table_of
from tuyere_models.tasks.charging.steps import legal_steps
from tuyere_models.tasks.loading import load_model
from tuyere_training.simulators.blast_furnace import Fault, Furnace, Upset
from tuyere_training.simulators.histories import DEMO_SEED, START
from tuyere_training.tasks.health.dataset import samples_of

ROOT = Path(__file__).parents[3]
SPEAKERS = [
    *ROOT.glob("models/tuyere_models/tasks/**/*.py"),
    *(
        ROOT / "models/tuyere_models" / f"{name}.py"
        for name in (
            "data/gate",
            "runtime/model",
            "data/blast",
            "data/dangers",
            "data/doubts",
            "data/screening",
        )
    ),
    ROOT / "service/tuyere/inference/answering.py",
]


def calls_in_python():
    """Each call that makes a message: what it calls, the id, and the arguments."""
    for path in [*ROOT.glob("models/**/*.py"), *ROOT.glob("service/**/*.py")]:
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            maker = isinstance(call, ast.Call) and ast.unparse(call.func)
            if maker in ("Message", "Joined", "Withheld.of") and path.name != "withheld.py":
                id_, *arguments = call.args[maker == "Withheld.of" :]
                assert isinstance(id_, ast.Constant), f"{path}:{call.lineno}: the id is no literal"
                yield maker, id_.value, arguments


def used_ids():
    scripts = ROOT.glob("service/**/*.js")
    return {
        *(id_ for _, id_, _ in calls_in_python()),
        *(
            each[1]
            for path in scripts
            for each in extract_from_file(
                "javascript", path, {"t": None}, options={"parse_template_string": True}
            )
        ),
        *HEADINGS,
        *(heading for section in SECTIONS for heading in section.headings),
    }


def is_english(text):
    return bool(re.search("[a-z]{2}", text))


def texts(node):
    """The strings below it that are no docstrings, each with {} for its blanks."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            each.value if isinstance(each, ast.Constant) else "{}" for each in node.values
        )
    elif isinstance(node, ast.Constant):
        yield str(node.value)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def test_every_sentence_that_a_task_can_say_has_its_chinese():
    said = {text for path in SPEAKERS for text in texts(ast.parse(path.read_text("utf-8")))}
    sentences = [s for s in said if " " in s and s.removesuffix("{}").endswith(".")]
    assert len(sentences) > 80
    filled = [re.sub(r"^\{\} (?=[A-Z])|(?<=\.)\{\}", "", s).strip() for s in sentences]
    assert [s for s in filled if is_english(in_chinese(s.replace("{}", "7")))] == []


def test_the_catalogue_has_just_the_ids_that_the_source_uses():
    assert {id_ for id_, chinese in catalogue()["messages"].items() if chinese} == used_ids()


def test_a_translation_fills_the_same_blanks():
    for section in catalogue().values():
        for english, chinese in section.items():
            blanks = [
                name for _, name, _, _ in string.Formatter().parse(chinese) if name is not None
            ]
            count = english.count("{}")
            assert sorted(blanks) in ([""] * count, list(map(str, range(count)))), english


def test_the_reasons_of_a_troubled_furnace_are_all_chinese():
    furnace = Furnace(DEMO_SEED).on_other_days(3)
    parts = [furnace.advance(300)]
    for upset in (Upset.HANGING, Upset.CHANNELLING, Upset.SLIP, Upset.WALL_OVERHEAT):
        furnace.bring_on(upset)
        parts.append(furnace.advance(400))
    for signal, fault in zip(("blast_volume", "top_pressure") * 2, [*Fault][:4], strict=True):
        furnace.fail_sensor(signal, minutes=20, fault=fault)
        parts.append(furnace.advance(40))
    bundle = unpack(reference("health"))
    history = read_history(samples_of(parts), bundle.cases.unit)
    answers = load_model(bundle).task.answer_each(history, START + MINUTE * np.arange(5, 2060, 5))
    said = {s for a in answers for s in ([a.message] if isinstance(a, Withheld) else a["reasons"])}
    assert len({re.sub(r"[\d.]", "", each) for each in said}) > 20
    assert [each for each in said if is_english(in_chinese(each))] == []


def test_every_step_and_every_violation_is_described_in_chinese():
    lower, upper = table_of(DEFAULT_BOUNDS.lower), table_of(DEFAULT_BOUNDS.upper)
    present = np.floor((lower + upper) / 2 + 0.5)
    steps = legal_steps(present, DEFAULT_BOUNDS, StepLimits(angle=1, rings=2, centre_rings=True))
    faults = violations(Matrix.of_columns([36.2] * 11 + [1.5] * 33))
    said = [described(present, step) for step in steps[1:]]
    said += [f"The present matrix is outside the bounds: {a}; {faults[0]}." for a in faults]
    assert len(said) > 200 and [each for each in said if is_english(in_chinese(each))] == []


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("top_pressure has no sample in the last 1.5 h.", "顶压在最近 1.5 小时内没有数据。"),
        ("A health model for bf1 has not been promoted yet.", "bf1 尚未上线炉况模型。"),
        (
            "Rings of ore: 2 instead of 1 at position 1 and 0 instead of 1 at position 4.",
            "矿石圈数：第 1 档由 1 圈改为 2 圈，第 4 档由 1 圈改为 0 圈。",
        ),
        (
            "Move the coke 0.5° towards the wall at positions 1, 2, 5.",
            "焦炭角度：第 1、2、5 档向边缘移 0.5°。",
        ),
        (
            "That sends less gas up the centre and more gas along the wall.",
            "这将使中心气流减弱，边缘气流增强。",
        ),
        (
            "Too many inputs are missing: scrap, lime_stage_2, 我的.",
            "该炉次缺少的输入过多：废钢、第 2 阶段石灰、我的。",
        ),
        (
            "The furnace is off blast. Something new, and unknown.",
            "高炉已休风。Something new, and unknown.",
        ),
        ("MAE, points", "平均绝对误差，百分点"),
        ("the body did not arrive within 120 s", "the body did not arrive within 120 s"),
        ("{0} has not changed for {}.", "{0}已有 {}没有变化。"),
    ],
)
def test_what_is_said(english, chinese):
    assert in_chinese(english) == chinese


def test_a_reply_is_in_the_language_that_was_asked_for_but_a_note_is_left_alone(worker):
    api = worker(PLANT_FOR_REFERENCE)
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
    reason = api.get("/bf1/health", headers=chinese).json()["reason"]
    assert reason == {"code": "no_model", "message": "bf1 尚未上线炉况模型。"}
    other = api.get("/bf1/health", headers={"Accept-Language": "en,zh;q=0.5"}).json()["reason"]
    assert other["message"].startswith("A health model")
    version = deploy(api, "/bf2/models/health", reference("health"), "shadow")
    note = "The furnace is off blast."
    api.put("/bf2/models/health/live", json={"version": version, "override": note})
    change = api.get("/bf2/models/health", headers=chinese).json()["history"][-1]
    objections = "它由仿真数据训练，而本炉是真实设备；且它是为 bf1 训练的，而不是 bf2"
    assert (change["note"], change["overrode"]) == (note, objections)
    refused = api.post("/bf2/models/health/rollback", headers=chinese)
    assert (refused.status_code, refused.json()["detail"]) == (
        409,
        "bf2 的炉况模型没有可回退的版本。如需停用在线版本，请将其下线",
    )
