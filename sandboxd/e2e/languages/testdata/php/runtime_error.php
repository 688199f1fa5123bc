<?php
throw new Exception("failed");
