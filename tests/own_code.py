"""A feature set and a solver, as a user would write them."""


def spread(X, y):
    if len(y) == 13:
        raise RuntimeError("unlucky")
    return {"sd": y.std(), "rows": len(y)}


class Defaults:
    def __init__(self, space, *, seed, budget, tries=1):
        self.space, self.tries = space, tries

    def ask(self):
        self.tries -= 1
        return dict(self.space.get_default_configuration()) if self.tries >= 0 else None

    def tell(self, config, cost):
        pass
