"""The report and the comparison, each as one page that needs no network."""
