do forever
