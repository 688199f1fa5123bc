echo stdin.readLine[100]
