"""What listening costs on this machine: latency, CPU, start-up and memory."""
