from tests.bundles import altered
from tests.forks import Site
from tests.plants import PLANT, as_body, casts, ms
from tests.servers import eventually
from tuyere.storage.ledger import GRACE

UNIT = "/v1/units/bf1"


def test_a_refused_version_is_shadowed_scored_and_then_promoted_with_a_reason(
    tmp_path, silicon, other_silicon
):
    site, table = Site(tmp_path, PLANT), casts(22)
    (tmp_path / "old.zip").write_bytes(altered(silicon.bundle, lost_to_naive=False))
    (tmp_path / "new.zip").write_bytes(altered(other_silicon.bundle, lost_to_naive=True))
    at = ms(table["time"][20])
    site.set_clock(at)
    with site.serving() as client:

        def models(*arguments, status=0):
            reach = {"url": client.base_url, "api_key": site.key}
            said = site.run("models", *arguments, "--unit", "bf1", status=status, **reach)
            return " ".join(said.split())

        client.post(f"{UNIT}/samples", json=as_body(table[:21]))
        old = models("upload", "old.zip", "--promote")
        refused = models("upload", "new.zip", "--promote", status=1)
        new = refused.split()[0]
        assert "lost to its naive answer" in refused and "--override" in refused
        models("shadow", "silicon", new)
        assert f"{old} live" in (listed := models("list")) and f"{new} shadow" in listed

        site.set_clock(at + GRACE)
        for role in ("live", "shadow"):
            eventually(
                lambda r=role: client.get(f"{UNIT}/ledger/silicon?role={r}").json()["entries"]
            )
        assert "None of its answers can be checked yet" in models("scorecard", "silicon")
        site.set_clock(ms(table["time"][21]))
        client.post(f"{UNIT}/samples", json=as_body(table))
        scored, naive = models("scorecard"), abs(table["Si"][21] - table["Si"][20])
        assert f"silicon, shadow: {new}" in scored and f"1 naive {naive:.4g}" in scored

        assert "no version is the shadow" in models("shadow", "silicon", "--stop")
        models("upload", "new.zip", "--promote", "--override", "It won as a shadow.")
        assert f"promote {new} It won as a shadow. (overrode: it lost" in models("list")


def test_another_units_bundle_needs_a_reason_and_each_change_can_expect_a_version(tmp_path, tap):
    site = Site(tmp_path, PLANT.replace("eaf1", "eaf2"))
    for name in ("a", "b"):
        (tmp_path / name).write_bytes(altered(tap.bundle, report=name, lost_to_naive=False))
    with site.serving() as client:

        def models(*arguments, status=0):
            reach = {"url": client.base_url, "api_key": site.key}
            said = site.run("models", *arguments, "--unit", "eaf2", status=status, **reach)
            return " ".join(said.split())

        refused = models("upload", "a", "--promote", status=1)
        assert "trained for the unit eaf1, not for eaf2" in refused
        a, b, task = refused.split()[0], models("upload", "b"), "tap-temperature"
        for command, in_place in [
            (("upload", "a", "--promote", "--override", "Twins."), "none"),
            (("shadow", task, b), "none"),
            (("shadow", task, "--stop"), b),
            (("promote", task, b, "--override", "Twins."), a),
            (("rollback", task), b),
            (("withdraw", task, "--note", "Relined."), a),
        ]:
            refused = models(*command, "--expected", "0" * 16, status=1)
            assert f"version is {in_place}, and you expected" in refused
            said = models(*command, "--expected", in_place)
        assert said == f"eaf2 {task}: {a} is withdrawn, and no version is live."
        assert f"engineer withdraw {a} Relined." in models("list")


def test_several_bundles_are_uploaded_at_once_and_one_that_cannot_load_is_listed_so(
    tmp_path, silicon, other_silicon
):
    (tmp_path / "lost").write_bytes(altered(other_silicon.bundle, lost_to_naive=True))
    (tmp_path / "won").write_bytes(altered(silicon.bundle, lost_to_naive=False))
    site = Site(tmp_path, PLANT)

    def models(*arguments, status=0):
        reach = {"url": client.base_url, "api_key": site.key}
        return site.run("models", *arguments, "--unit", "bf1", status=status, **reach)

    with site.serving() as client:
        _, won, refusal = models("upload", "lost", "won", "--promote", status=1).splitlines()
        assert refusal.startswith("Error: bf1 silicon: ") and "lost to its naive" in refusal
        assert client.get(f"{UNIT}/models/silicon").json()["live"] == won
    (tmp_path / "plant.toml").write_text(
        PLANT.replace('quality = "opc_da"', 'cast_period = "3h"'), "utf-8"
    )
    with site.serving() as client:
        eventually(lambda: client.get(f"{UNIT}/models/silicon").json()["not_loaded"])
        listed = " ".join(models("list", "silicon").split())
    assert f"{won} live (not loaded)" in listed and "on 1 of 1 workers" in listed
    assert "cast_period of 2 h" in listed and "no version answers in its place" in listed


def test_a_wrong_setting_is_named(tmp_path):
    said = Site(tmp_path, PLANT).run("migrate", status=1, thin_after="6m")
    assert said == 'Error: TUYERE_THIN_AFTER: it must be "7d" or more\n'
