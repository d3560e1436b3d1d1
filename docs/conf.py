"""The Sphinx settings of the site, which `make docs` builds.

The source folder is the repository's root, so that a link means the same here as on GitHub.
"""

import re

import deeprl

project, release = "deeprl", deeprl.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build", "runs"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4

default_role = "literal"
add_module_names = False
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"deeprl {release}"
html_show_copyright = False


def add_menu(app, name, source):
    """Makes the menu from the README's table of pages, since GitHub cannot show a toctree."""
    if name == root_doc:
        links = re.findall(r"\[(.+?)\]\((\S+)\.md\)", source[0].partition("\n## Docs\n")[2])
        entries = "".join(f"{title} <{page}>\n" for title, page in links)
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{entries}```\n"


def escape_bars(app, kind, name, thing, options, lines):
    """In a docstring's formula, |x| is an absolute value and not a substitution."""
    lines[:] = [re.sub(r"(`.*?`)|\|", lambda found: found[1] or r"\|", line) for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", escape_bars)
    app.connect("source-read", add_menu)
