"""The Sphinx settings of the site, which `make docs` builds.

The source folder is the repository's root, so that a link means the same here as on GitHub.
"""

import re

from sphinx.ext.napoleon.docstring import GoogleDocstring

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
autodoc_inherit_docstrings = False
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


def format_docstring(app, kind, name, thing, options, lines):
    """Renders "Args:" sections, and keeps |x| in a formula from being read as a substitution."""
    escaped = [re.sub(r"(`.*?`)|\|", lambda found: found[1] or r"\|", line) for line in lines]
    # As an extension, Napoleon would take an attribute's text up to its first colon for a type.
    lines[:] = GoogleDocstring(escaped, what="function").lines()


def setup(app):
    app.connect("autodoc-process-docstring", format_docstring)
    app.connect("source-read", add_menu)
