"""Lets a test call an operation by its name, with any arguments, wrong ones too."""


class NamedRequest:
    def __init__(self, op, args):
        self.op, self.args = op, args

    def wire(self):
        return self.op, self.args
