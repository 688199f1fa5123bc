// Package images tests the import, use and removal of images through the socket.
package images
