error("failed");
