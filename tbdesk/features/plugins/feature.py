"""The runs that plugins read. The window adds the panels of plugins itself, once it is up."""

from tbdesk.feature_spec import Feature, Lazy

FEATURE = Feature("plugins", readers=(Lazy("tbdesk.formats.plugins.format", "PluginsReader"),))
