throw new Error("failed");
