die 'failed';
