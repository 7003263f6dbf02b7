import ast
import re
import string
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po

from tests.bundles import deploy, reference
from tests.plants import PLANT_FOR_REFERENCE, T0
from tuyere.api.routes.reports import SECTIONS
from tuyere.core.language import in_chinese
from tuyere.reports.shift import HEADINGS
from tuyere.storage.models import Slot
from tuyere_models.core.messages import Message, Name, name_list, sentences
from tuyere_models.core.times import HOUR, MINUTE, duration, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import read_history
from tuyere_models.plant.blast_furnace import BlastFurnace, StepLimits
from tuyere_models.plant.matrix import Matrix
from tuyere_models.plant.matrix_bounds import DEFAULT_BOUNDS, violations
from tuyere_models.runtime.bundle import unpack
from tuyere_models.scoring.entry import Entry
from tuyere_models.tasks import TASKS
from tuyere_models.tasks.charging.expectation import described
from tuyere_models.tasks.charging.recipe_1.placement import ORE_FIRST, table_of
from tuyere_models.tasks.charging.steps import legal_steps
from tuyere_models.tasks.health.grades import LABELS
from tuyere_models.tasks.loading import load_model
from tuyere_training.simulators.blast_furnace import Fault, Furnace, Upset
from tuyere_training.simulators.histories import DEMO_SEED, START
from tuyere_training.tasks.health.dataset import samples_of

ROOT = Path(__file__).parents[3]
PYTHON = [*ROOT.glob("models/**/*.py"), *ROOT.glob("service/**/*.py")]
SCRIPTS = [*ROOT.glob("service/**/*.js")]
CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
with (ROOT / "service/tuyere/core/language/zh.po").open("rb") as file:
    ENTRIES = [each for each in read_po(file, abort_invalid=True) if each.id]


def translated(context):
    return {each.id: each.string for each in ENTRIES if each.context == context and each.string}


def calls_in_python():
    """Each call that makes a message: what it calls, the id, and the arguments."""
    for path in PYTHON:
        for call in ast.walk(ast.parse(path.read_bytes())):
            maker = isinstance(call, ast.Call) and ast.unparse(call.func)
            if maker in ("Message", "Joined", "Withheld.of") and path.name != "withheld.py":
                id_, *arguments = call.args[maker == "Withheld.of" :]
                assert isinstance(id_, ast.Constant), f"{path}:{call.lineno}: the id is no literal"
                yield maker, id_.value, arguments


def used_ids():
    how = {"keywords": {"t": None}, "options": {"parse_template_string": True}}
    in_scripts = (extract_from_file("javascript", path, **how) for path in SCRIPTS)
    return {
        *(id_ for _, id_, _ in calls_in_python()),
        *(id_ for found in in_scripts for _, id_, *_ in found),
        *HEADINGS,
        *(heading for section in SECTIONS for heading in section.headings),
    }


def names_of_scores():
    scores = [score for task in TASKS for score in unpack(reference(task)).manifest.scores]
    return {name for score in scores for name in (score.target, score.measure)}


def blanks(text):
    return [name for _, name, _, _ in string.Formatter().parse(text) if name is not None]


def is_english(text):
    return bool(re.search("[a-z]{2}", text))


def test_every_id_in_the_source_is_translated_and_no_entry_is_unused():
    used = used_ids()
    assert used - translated(None).keys() == set(), "add these to zh.po"
    assert translated(None).keys() - used == set(), "remove these, or mark them with #~"


def test_no_task_says_a_sentence_that_is_no_message():
    used, plain = used_ids(), []
    for path in (
        each for each in PYTHON if {"tasks", "data"} & {*each.relative_to(ROOT).parts[:3]}
    ):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
        plain += [text for text in texts if " " in text and text.endswith(".") and text not in used]
    assert plain == []


def test_a_translation_has_the_blanks_of_its_id():
    for english, chinese in translated(None).items():
        plain = [""] * english.count("{}")
        assert blanks(english) == plain, english
        assert sorted(blanks(chinese)) in (plain, list(map(str, range(len(plain))))), english


def test_a_message_is_given_an_argument_for_each_blank():
    for maker, id_, arguments in calls_in_python():
        if maker == "Joined":
            assert id_.startswith("{}") and id_.endswith("{}") and len(blanks(id_)) == 2, id_
        elif not any(isinstance(each, ast.Starred) for each in arguments):
            assert len(arguments) == len(blanks(id_)), id_


def test_every_name_that_tuyere_gives_is_translated():
    source = "".join(path.read_text("utf-8") for path in PYTHON)
    names = {
        *re.findall(r'Withheld(?:\.of)?\(\s*"(\w+)"', source),
        *(name for task in TASKS.values() for name in (task.name, task.kind)),
        *BlastFurnace.known,
        *LABELS.values(),
        *names_of_scores(),
    }
    assert names - translated("name").keys() == set()


def test_no_name_is_unused():
    files = [*PYTHON, *SCRIPTS, *ROOT.glob("training/**/*.py"), *ROOT.glob("examples/*.toml")]
    source = "".join(path.read_text("utf-8") for path in files).lower()
    others = translated("name").keys() - names_of_scores()
    assert [name for name in others if name.lower().split(", ")[0] not in source] == []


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
    steps = legal_steps(
        present,
        replace(DEFAULT_BOUNDS, chute=ORE_FIRST),
        StepLimits(angle=1, rings=2, centre_rings=True),
    )
    said = [described(present, step, ORE_FIRST) for step in steps[1:]]
    said += violations(
        Matrix(**dict.fromkeys(ORE_FIRST.rows, [1.5] * 11)) | {"ore_angles": [36.2] * 11}
    )
    assert len(said) > 200 and [each for each in said if is_english(in_chinese(each))] == []
    assert {
        "矿石圈数：第 1 档由 2 圈改为 1 圈；第 4 档由 1 圈改为 0 圈。",
        "焦炭角度：第 1–3 档向边缘移 0.5°。",
        "矿石第 1 档角度为 36.2，不是 0.5° 的整数倍",
    } <= set(map(in_chinese, said))


OFF_BLAST = Message("The furnace is off blast.")


@pytest.mark.parametrize(
    ("text", "chinese"),
    [
        (
            Message("{} has no sample in the last {}.", Name("top_pressure"), duration(1.5 * HOUR)),
            "顶压在最近 1.5 小时内没有数据。",
        ),
        (
            Message(
                "Too many inputs are missing: {}.", name_list(["scrap", "lime_stage_2", "我的"])
            ),
            "该炉次缺少的输入过多：废钢、第 2 阶段石灰、我的。",
        ),
        (sentences(OFF_BLAST, Message("New: {}.", Name("si"))), "高炉已休风。New: si."),
        (str(OFF_BLAST), OFF_BLAST),
        (Name(OFF_BLAST.id), OFF_BLAST),
        (Message("{} has not changed for {}.", Name("{0}"), "{} h"), "{0}已有 {} h没有变化。"),
    ],
)
def test_only_messages_and_known_names_are_translated(text, chinese):
    assert in_chinese(text) == chinese


def test_a_reply_is_in_the_language_that_was_asked_for_but_a_note_is_left_alone(worker):
    api = worker(PLANT_FOR_REFERENCE)
    reason = api.get("/bf1/health", headers=CHINESE).json()["reason"]
    assert reason == {"code": "no_model", "message": "bf1 尚未上线炉况模型。"}
    other = api.get("/bf1/health", headers={"Accept-Language": "en,zh;q=0.5"}).json()["reason"]
    assert other["message"].startswith("A health model")
    version = deploy(api, "/bf2/models/health", reference("health"), "shadow")
    note = "The furnace is off blast."
    api.put("/bf2/models/health/live", json={"version": version, "override": note})
    listed = api.get("/bf2/models/health", headers=CHINESE).json()
    change, score = listed["history"][-1], listed["versions"][0]["scores"][0]
    objections = "它由仿真数据训练，而本炉是真实设备；且它是为 bf1 训练的，而不是 bf2"
    assert (change["note"], change["overrode"]) == (note, objections)
    assert (score["target"], score["measure"]) == ("对照现场等级", "准确率")
    refused = api.post("/bf2/models/health/rollback", headers=CHINESE)
    assert (refused.status_code, refused.json()["detail"]) == (
        409,
        "bf2 的炉况模型没有可回退的版本。如需停用在线版本，请将其下线",
    )


def test_a_stored_answer_is_translated_unless_it_was_stored_as_plain_text(worker):
    api = worker(PLANT_FOR_REFERENCE)
    for minute, message in enumerate([OFF_BLAST, str(OFF_BLAST)]):
        answer = {"reason": {"code": "off_blast", "message": message}}
        api.service.ledger.record(
            Slot("bf1", "health"), Entry(T0 + minute * MINUTE, "v", answer, T0)
        )

    def answers(headers):
        span = {"from": iso(T0), "to": iso(T0 + HOUR)}
        entries = api.get("/bf1/ledger/health", params=span, headers=headers).json()["entries"]
        return [entry["answer"] for entry in entries]

    assert answers({}) == [answer] * 2
    assert [each["reason"]["message"] for each in answers(CHINESE)] == ["高炉已休风。", OFF_BLAST]
