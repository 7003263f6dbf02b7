from tests.plants import T0
from tests.reports import entry, model, shown, written
from tuyere_models.core.messages import Message
from tuyere_models.core.times import HOUR, iso


def test_each_advised_change_is_listed_once_and_is_never_called_right(site, tmp_path):
    steps = ["Ore out.", "Ore out.", None, "Ore out.", "Coke in."]
    entries = [
        entry(T0 + n * HOUR, {"action": "adjust" if step else "hold", "reasons": [step or "Hold."]})
        for n, step in enumerate(steps)
    ]
    file = written(site, tmp_path, (model("charging", trained_on="simulated"), entries))
    listed = "08:00 | 2024-03-01 11:00 | 3 h | Ore out. | 2024-03-01 12:00 | 2024-03-01 12:00 |"
    assert listed in shown(file, "advice-charging")
    assert "Not scored It advised a change in 80 %" in shown(file)
    assert "This model was trained on simulated data." in shown(file)


def test_a_model_that_rests_on_the_simulator_is_said_to(site, tmp_path):
    entries = [entry(T0, {"action": "hold", "reasons": ["Hold."]})]
    file = written(site, tmp_path, (model("charging", trained_on="plant_and_simulated"), entries))
    assert "This model rests mostly on the simulator" in shown(file)


def test_a_note_on_a_task_that_was_not_replayed_says_so_in_both_languages(site, tmp_path):
    file = written(site, tmp_path, notes=[(Message("The furnace is off blast."), "silicon")])
    assert "Silicon Not tried The furnace is off blast." in shown(file)
    assert "铁水硅 未试用 高炉已休风。" in shown(file, hidden="en")


def test_a_time_in_a_task_s_own_sentence_is_local(site, tmp_path):
    said = Message("New advice is due at {}.", iso(T0))
    entries = [entry(T0, {"action": "adjust", "reasons": [said]})]
    file = written(site, tmp_path, (model("charging"), entries))
    assert "New advice is due at 2024-03-01 08:00." in shown(file, "advice-charging")
