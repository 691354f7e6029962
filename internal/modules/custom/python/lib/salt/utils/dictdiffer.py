class DictDiffer:
    def __init__(self, current_dict, past_dict):
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self):
        return set(self.current_dict) - set(self.past_dict)

    def removed(self):
        return set(self.past_dict) - set(self.current_dict)

    def unchanged(self):
        return {key for key, item in self.past_dict.items() if key in self.current_dict and self.current_dict[key] == item}

    def changed(self):
        return set(self.past_dict) - self.removed() - self.unchanged()


diff = DictDiffer


def deep_diff(old, new, ignore=None):
    def lacking(these, those):
        left = {}
        for key, item in these.items():
            if key in (ignore or ()) or key in those and those[key] == item:
                continue
            left[key] = item
            if isinstance(item, dict) and isinstance(those.get(key), dict):
                left[key] = lacking(item, those[key])
        return left

    sides = {"old": lacking(old, new), "new": lacking(new, old)}
    return {side: items for side, items in sides.items() if items}
