"""Proposes a unit's entry in the plant file from the plant's exports, for `tuyere init`.

exports -> columns -> candidates, by name and size -> physics -> choices -> lines of TOML
"""
