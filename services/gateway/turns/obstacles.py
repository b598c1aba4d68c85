"""What people are told when a turn gets no answer."""

from shared.messages.base import Person
from shared.messages.turns import Obstacle
from shared.settings import Settings
from shared.tiers import Tier

# The messages wait behind these, and are tried again.
PASSING = {
    Obstacle.BUDGET,
    Obstacle.SHARE,
    Obstacle.BAD_KEY,
    Obstacle.NO_CREDIT,
    Obstacle.NO_MODEL,
    Obstacle.UNAVAILABLE,
}

_FOR_THE_OWNER = {
    Obstacle.NO_KEY: (
        "I have no model to think with yet. Put ANTHROPIC_API_KEY in .env, or point "
        "ANTHROPIC_BASE_URL at a local server of the Messages API such as llama.cpp, "
        "then run `make run` again. My commands work meanwhile: /help."
    ),
    Obstacle.BUDGET: "Today's budget is spent. I'll answer after midnight, or when you raise it.",
    Obstacle.BAD_KEY: (
        "The model's server refuses my key. Put a working ANTHROPIC_API_KEY in .env and run "
        "`make run` again. I'll answer what is waiting then."
    ),
    Obstacle.NO_CREDIT: (
        "Your Anthropic account is out of credit or at its spend limit. Fix that under Billing "
        "in the Claude Console, and I'll answer what is waiting by myself."
    ),
    Obstacle.NO_MODEL: (
        "The model {model} is retired or unknown. Set METABOT_{tier}_MODEL in .env to a current "
        "one and run `make run` again. I'll answer what is waiting then."
    ),
}
_FOR_ANYONE = {
    Obstacle.NO_KEY: "My owner has not given me a model to think with yet.",
    Obstacle.BUDGET: "Today's budget is spent. I'll answer when there is some again.",
    Obstacle.SHARE: "Today's budget for guests is spent. I'll answer when there is some again.",
    Obstacle.UNAVAILABLE: (
        "The model is overloaded or out of reach. I'll keep trying and answer when it's back; "
        "/stop cancels."
    ),
    Obstacle.TURN_CAP: "That would cost more than one answer may. Please ask for less at a time.",
    Obstacle.TOO_LONG: "That is more than the model can read at once. Please send less of it.",
    Obstacle.REFUSED: "The model declined to answer that.",
    Obstacle.REJECTED: (
        "The model's server rejected my request. Please try again; /new may help if it repeats."
    ),
    Obstacle.BROKE_OFF: "The model's answer kept breaking off. Please try again.",
    Obstacle.EMPTY: "The model gave no answer. Please try again.",
    Obstacle.BROKEN: "Something in me broke while I was answering. Please send that again.",
    Obstacle.DEADLINE: "I couldn't answer that in time. Please send it again.",
}
_NEEDS_THE_OWNER = (
    "I can't reach my model just now. I've told my owner, and will answer when I can."
)


def needs_owner(obstacle: Obstacle) -> bool:
    return obstacle in _FOR_THE_OWNER


def explain(
    obstacle: Obstacle, person: Person, settings: Settings, tier: Tier | None = None
) -> str:
    if person.is_owner and needs_owner(obstacle):
        tier = tier or Tier.STANDARD
        return _FOR_THE_OWNER[obstacle].format(model=settings.model_for(tier), tier=tier.upper())
    return _FOR_ANYONE.get(obstacle, _NEEDS_THE_OWNER)
