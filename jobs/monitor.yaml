description: A service, which runs until its manifest is removed.
run: while sleep 5; do date; done
restart: always
time: 8h
