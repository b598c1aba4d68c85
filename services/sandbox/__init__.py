"""Runs model-written commands, plugins and evolution's gates, each as a confined job."""
