"""The Open Inference Protocol (KServe V2) over REST: the models' graphs, without gate or guards."""
