package api

// ImageDigest names an image by its content: "sha256:" and 64 hexadecimal digits.
type ImageDigest string
