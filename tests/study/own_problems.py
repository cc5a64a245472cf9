"""Problems as a user would write them, for study files to name."""

import os
import time
from pathlib import Path

import ConfigSpace as cs

import mvela
from tests.spaces import svm_loss, svm_space


def svm(shift=0, pause=0.0, maximize=False):
    def objective(config):
        time.sleep(pause)
        loss = svm_loss(config | {"C": config["C"] * 2**shift})
        return -loss if maximize else loss

    return mvela.Problem(svm_space(), objective, maximize=maximize)


def counted(log):
    def objective(config):
        with Path(log).open("a") as file:
            file.write("x")
        return svm_loss(config)

    return mvela.Problem(svm_space(), objective)


def unsound(how, unless):
    def objective(config):
        if Path(unless).exists():
            return 1.0
        if how == "crashes":
            os._exit(1)
        raise RuntimeError("out of memory")

    return mvela.Problem(svm_space(), objective)


def configurable():
    return svm(maximize="STUDY_MAXIMIZES" in os.environ)


def down_after(calls, unless):
    made = []

    def objective(config):
        made.append(config)
        if len(made) > calls and not Path(unless).exists():
            raise ConnectionError("the database is down")
        return config["typo"] if config["kernel"] == "poly" else svm_loss(config)

    return mvela.Problem(svm_space(), objective)


def measured():
    def objective(config):
        return {"loss": svm_loss(config), "parameters": len(config)}

    return mvela.Problem(svm_space(), objective, metric="loss", name="measured")


def with_goal(kind):
    """The loss falls with x and with training, and the size rises with x."""

    def measures(config):
        return {"loss": 1 - config["x"], "size": config["x"]}

    def curve(config):
        for epoch in range(1, config["epochs"] + 1):
            yield 1 - config["x"] + 1 / epoch

    objective, settings = {
        "steps": (curve, {"fidelity": ("epochs", 1, 4)}),
        "limit": (measures, {"metric": "loss", "constraints": {"size": (None, 0.5)}}),
        "impossible": (measures, {"metric": "loss", "constraints": {"size": (2, None)}}),
        "front": (measures, {"metric": ["loss", "size"]}),
    }[kind]
    return mvela.Problem(cs.ConfigurationSpace({"x": (0.0, 1.0)}), objective, **settings)
