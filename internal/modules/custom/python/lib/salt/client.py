class Caller:
    def __init__(self, *args, **kwargs):
        self.opts = __opts__

    def cmd(self, fun, *args, **kwargs):
        return __salt__[fun](*args, **kwargs)
