(defn main [
