import os


def get_roster_file(options):
    return os.path.join(options["pinch_base_dir"], options.get("roster_file") or os.path.join(options["config_dir"], "roster"))
