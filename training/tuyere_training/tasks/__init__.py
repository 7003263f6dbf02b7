"""One package for each task, named after it. The package's `fit` module defines `TRAINER`."""

from pkgutil import iter_modules

# Known without importing a package, which takes seconds and needs the training libraries.
TASK_NAMES = [each.name.replace("_", "-") for each in iter_modules(__path__) if each.ispkg]
