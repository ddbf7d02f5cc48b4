"""The steps that laurus runs, each as one or more requests."""
