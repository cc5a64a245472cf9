"""Output folders in the layouts that KerasTuner and Ray Tune write."""

import json


def declaration(kind, name, scope=(), **settings):
    parents = [{"class_name": "Parent", "config": {"name": n, "values": v}} for n, v in scope]
    return {"class_name": kind, "config": {"name": name, "conditions": parents, **settings}}


def write_kerastuner_trial(folder, number, space, values, curves, status="COMPLETED"):
    """The first of the curves is the objective, which is maximised."""
    histories = {
        name: {
            "direction": "min" if place else "max",
            "observations": [{"value": [v - 1, v + 1], "step": s} for s, v in enumerate(curve)],
        }
        for place, (name, curve) in enumerate(curves.items())
    }
    scores = next(iter(curves.values()), []) if status == "COMPLETED" else []
    state = {
        "trial_id": str(number),
        "hyperparameters": {"space": space, "values": values},
        "metrics": {"metrics": histories},
        "score": max(scores, default=None),
        "best_step": scores.index(max(scores)) if scores else 0,
        "status": status,
        "message": "Traceback: out of memory" if status == "FAILED" else None,
    }
    (folder / f"trial_{number}").mkdir(parents=True)
    (folder / f"trial_{number}/trial.json").write_text(json.dumps(state))


def write_kerastuner_project(folder):
    linear, net = [("model", ["linear"])], [("model", ["net"])]
    space = [
        declaration("Choice", "model", values=["linear", "net"], ordered=False, default="linear"),
        declaration("Float", "rate", linear, min_value=1e-4, max_value=0.1, sampling="log"),
        declaration("Float", "rate", net, min_value=1e-3, max_value=1.0, sampling="log"),
        declaration("Boolean", "drop", net, default=False),
        declaration("Float", "p", [*net, ("drop", [True])], min_value=0, max_value=0.3, step=0.1),
        declaration("Int", "units", net, min_value=8, max_value=64, step=2, sampling="log"),
    ]
    late = declaration("Int", "extra", min_value=1, max_value=5, step=1, default=None)
    big = {"model": "net", "rate": 0.5, "drop": True, "p": 0.1 * 3, "units": 32, "extra": 4}
    for number, (declared, values, accuracy, status) in enumerate(
        [
            (space, {"model": "linear", "rate": 0.01}, [5, 7, 6], "COMPLETED"),
            ([*space, late], big, [8, 9], "COMPLETED"),
            ([*space, late], big | {"units": 64}, [], "FAILED"),
            ([*space, late], big | {"units": 8}, [99], "RUNNING"),
        ],
        start=8,
    ):
        curves = {"val_accuracy": accuracy, "loss": [3, 2, 1][: len(accuracy)]} if accuracy else {}
        write_kerastuner_trial(folder, number, declared, values, curves, status)
    oracle = {"hyperparameters": {"space": [*space, late], "values": {}}}
    (folder / "oracle.json").write_text(json.dumps(oracle | {"start_order": ["8", "9", "10"]}))


def write_ray_trial(folder, name, config, losses, started=0):
    (folder / name).mkdir(parents=True)
    (folder / name / "params.json").write_text(json.dumps(config, indent=2))
    (folder / name / "params.pkl").write_bytes(b"\x80 never opened")
    reports = [
        {"loss": loss, "eval": {"size": 10 * step}, "done": False, "training_iteration": step}
        | {"timestamp": started + step, "time_total_s": step / 2, "pid": 7, "config": config}
        for step, loss in enumerate(losses, start=1)
    ]
    (folder / name / "result.json").write_text("".join(json.dumps(r) + "\n" for r in reports))


def write_ray_experiment(folder):
    states = []
    for name, rate, losses, started, status in [
        ("fit_a", 0.5, [9, 2, 4], 20, "TERMINATED"),
        ("fit_b", 0.25, [8, 7, 3], 10, "TERMINATED"),
        ("fit_c", 0.75, [1], 30, "ERROR"),
        ("fit_d", 0.125, [0], 40, "RUNNING"),
    ]:
        write_ray_trial(folder, name, {"net": {"rate": rate}, "data": "/data"}, losses, started)
        states.append([json.dumps({"relative_logdir": name, "status": status}), "{}"])
    (folder / "fit_c/error.txt").write_text("Traceback: diverged")
    (folder / "experiment_state-2025-01-31.json").write_text(json.dumps({"trial_data": states}))
