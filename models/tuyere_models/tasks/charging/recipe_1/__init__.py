"""The response model and policy of recipe 1, which stored bundles are answered by."""
