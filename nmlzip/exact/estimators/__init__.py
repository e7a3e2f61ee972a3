"""The sequential estimators: sNML, KT, plug-in and Laplace. No count is halved and no context merged."""
