throw new Error "failed"
