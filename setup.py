"""For `scrapyd-deploy`, which would otherwise write one that packs no data files. See pyproject.toml."""

from setuptools import setup

setup()
