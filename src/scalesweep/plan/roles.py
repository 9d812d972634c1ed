"""The parameter names that mean something to the engine. All other code asks for a role."""

from collections.abc import Collection

from scalesweep.model.sweeps import Roles

USUAL_SETTINGS = ("threads", "layout", "variant", "platform", "processes")


def roles_among(names: Collection[str]) -> Roles:
    def present(name: str) -> str | None:
        return name if name in names else None

    return Roles(
        threads="threads",
        layout=present("layout"),
        platform=present("platform"),
        processes=present("processes"),
        number_type=present("dtype"),
        variant=present("variant"),
    )
