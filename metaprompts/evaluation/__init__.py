"""Answer, sample and judge; compare arms; keep the runs."""
