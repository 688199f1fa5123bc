<?php
// Приветствие, 问候
$greeting = "héllo, 世界: ";
// COMMENT
echo $greeting, fgets(STDIN);
