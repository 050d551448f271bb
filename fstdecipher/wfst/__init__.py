"""The language model, the channel and the cipher as OpenFst machines."""
