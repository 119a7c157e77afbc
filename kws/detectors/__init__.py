"""The second stage of the device path: a stream of features to detections."""
