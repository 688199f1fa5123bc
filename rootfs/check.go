package rootfs

import "fmt"

// Check says why New would refuse cfg, if it would. It mounts nothing and needs no root.
func Check(cfg Config) error {
	if _, err := newPlan(cfg); err != nil {
		return fmt.Errorf("plan the boxes' root: %w", err)
	}
	return nil
}
