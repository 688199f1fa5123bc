: spin begin again ; spin
