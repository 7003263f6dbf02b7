"""The unit of a trial: from a plant file that has it, or else as `tuyere init` proposes it."""

from collections.abc import Sequence
from pathlib import Path

from tzlocal import get_localzone_name

from tuyere.cli.stored_records import check_has_tables
from tuyere.cli.terminal import progress_bar
from tuyere.core.settings import Settings
from tuyere_models.core.errors import InputError
from tuyere_models.files.source import Source
from tuyere_models.plant.file import add_unit, load_plant
from tuyere_models.plant.kinds import kinds
from tuyere_models.proposal.plant_file import Proposal, blank_unit, propose

_GUESSED_KIND = "the only kind whose tasks these exports can train"
_GUESSED_ZONE = "this computer's. If the exports' times are in another zone, change it"


def plant_file_for(
    name: str, files: Sequence[Path], given: dict[str, str], out: Path
) -> tuple[Path, Sequence[str]]:
    """One that has the unit; and if it had to be proposed, the signals that were left unsure.

    `given` are the kind and time zone that the user has named.
    """
    proposed = out / "plant.toml"
    for path in (Settings().plant, proposed):
        if path.exists() and (unit := load_plant(path).units.get(name)):
            for key, value in given.items():
                if value.lower() != (own := getattr(unit, key)).lower():
                    raise InputError(f"--{key} is {value}, but {path} has {own} for {name}")
            check_has_tables(unit)
            return path, ()
    if "kind" in given:
        check_has_tables(blank_unit(name, given["kind"], "UTC"))
    sources = [each for path in files for each in Source.at(path)]
    return proposed, _write_proposal(name, sources, given, proposed).unsure


def _write_proposal(
    name: str, sources: Sequence[Source], given: dict[str, str], path: Path
) -> Proposal:
    zone = given.get("timezone") or get_localzone_name() or "UTC"
    guessed = {"kind": _GUESSED_KIND, "timezone": _GUESSED_ZONE}
    assumed = {key: why for key, why in guessed.items() if key not in given}
    of_tables = [kind for kind, each in kinds().items() if not each.has_frames]
    with progress_bar() as progress:
        proposals = {
            kind: propose(sources, name, blank_unit(name, kind, zone), progress, assumed)
            for kind in ([given["kind"]] if "kind" in given else of_tables)
        }
    proposal = _choose(proposals)
    add_unit(name, proposal.text, path)
    print(proposal.text)
    print(f"No plant file has {name}, so this was proposed. To change it, edit {path}")
    print("and run this command again.\n")
    return proposal


def _choose(proposals: dict[str, Proposal]) -> Proposal:
    suited = [each for each in proposals.values() if each.ready or len(proposals) == 1]
    if len(suited) != 1:
        raise InputError(
            "the files do not show which kind of unit they are of: give --kind "
            f"{' or --kind '.join(proposals)}, and --timezone"
        )
    return suited[0]
