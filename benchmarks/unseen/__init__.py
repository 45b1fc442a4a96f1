"""What the benchmarks on unseen conversations share.

They use Rasa's API and name a policy as a config does, so the same code measures any version of
ted-policy. Nothing here may import from that package.
"""
