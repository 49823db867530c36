"""Training of the causal encoder together with its CRF. Only this needs PyTorch."""
