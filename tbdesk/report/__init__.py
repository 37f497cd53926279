"""One HTML file with the charts, tables and verdicts that the features give. Its scripts are in resources/report."""
