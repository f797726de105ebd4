"""The models that learn from answers, by name."""

from pkgutil import resolve_name

from shoreup.errors import ShoreupError, some
from shoreup.models.protocols import Base, Domains

# Each name leads to a function from Domains to a Base, imported on first use.
MODELS = {
    "default": "shoreup.models.ensemble.fitting:fit",
    "paper": "shoreup.models.one_vs_rest:fit_text",
    "paper-unweighted": "shoreup.models.one_vs_rest:fit_unweighted",
    "paper-code": "shoreup.models.one_vs_rest:fit_code",
}


def check_model(name: str) -> None:
    if name not in MODELS:
        raise ShoreupError(f"There is no model {name!r}. Choose one of {some(MODELS, 20)}.")


def fit_base(name: str, domains: Domains) -> Base:
    check_model(name)
    return resolve_name(MODELS[name])(domains)
